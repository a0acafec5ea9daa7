/* portal-request INTERFACE METHOD ARGUMENTS: makes a request of the desktop portal, and prints its response.
 */
#include <gio/gio.h>

static void on_response(GDBusConnection *bus, const char *sender, const char *path, const char *interface,
                        const char *name, GVariant *response, void *data) {
	(void)bus, (void)sender, (void)path, (void)interface, (void)name, (void)data;
	g_print("%s\n", g_variant_print(response, FALSE));
	exit(0);
}

int main(int argc, char **argv) {
	g_assert_cmpint(argc, ==, 4);
	GError *error = NULL;
	GDBusConnection *bus = g_bus_get_sync(G_BUS_TYPE_SESSION, NULL, &error);
	GVariant *arguments = bus ? g_variant_parse(NULL, argv[3], NULL, NULL, &error) : NULL;
	g_assert_no_error(error);

	g_dbus_connection_signal_subscribe(bus, NULL, "org.freedesktop.portal.Request", "Response", NULL, NULL,
	                                   G_DBUS_SIGNAL_FLAGS_NONE, on_response, NULL, NULL);
	if (g_dbus_connection_call_sync(bus, "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop",
	                                g_strconcat("org.freedesktop.portal.", argv[1], NULL), argv[2], arguments,
	                                NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, &error))
		g_main_loop_run(g_main_loop_new(NULL, FALSE));
	g_printerr("%s\n", error ? error->message : "no response");
	return 1;
}
