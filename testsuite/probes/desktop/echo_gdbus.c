/* echo-gdbus session|system NAME TEXT: calls Echo with GDBus, and prints the answer. */
#include <gio/gio.h>
#include <gio/gunixfdlist.h>

#include "echo.h"

int main(int argc, char **argv) {
	if (argc != 4)
		give_up("usage: echo-gdbus session|system NAME TEXT");
	GError *error = NULL;
	GBusType type = strcmp(argv[1], "system") == 0 ? G_BUS_TYPE_SYSTEM : G_BUS_TYPE_SESSION;
	GDBusConnection *bus = g_bus_get_sync(type, NULL, &error);
	int given = text_to_fd(argv[3]);
	GUnixFDList *answer = NULL;
	if (!bus ||
	    !g_dbus_connection_call_with_unix_fd_list_sync(
	        bus, argv[2], ECHO_PATH, ECHO_INTERFACE, ECHO_METHOD, g_variant_new("(h)", 0), NULL,
	        G_DBUS_CALL_FLAGS_NONE, -1, g_unix_fd_list_new_from_array(&given, 1), &answer, NULL, &error))
		give_up(error->message);
	puts(text_from_fd(g_unix_fd_list_get(answer, 0, NULL)));
	return 0;
}
