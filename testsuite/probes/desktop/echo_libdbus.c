/* echo-libdbus session|system NAME TEXT: calls Echo with libdbus, and prints the answer. */
#include <dbus/dbus.h>

#include "echo.h"

int main(int argc, char **argv) {
	if (argc != 4)
		give_up("usage: echo-libdbus session|system NAME TEXT");
	DBusError error = DBUS_ERROR_INIT;
	DBusConnection *bus =
	    dbus_bus_get(strcmp(argv[1], "system") == 0 ? DBUS_BUS_SYSTEM : DBUS_BUS_SESSION, &error);
	if (!bus)
		give_up(error.message);
	DBusMessage *call = dbus_message_new_method_call(argv[2], ECHO_PATH, ECHO_INTERFACE, ECHO_METHOD);
	int given = text_to_fd(argv[3]), answer;
	dbus_message_append_args(call, DBUS_TYPE_UNIX_FD, &given, DBUS_TYPE_INVALID);
	DBusMessage *reply = dbus_connection_send_with_reply_and_block(bus, call, -1, &error);
	if (!reply || !dbus_message_get_args(reply, &error, DBUS_TYPE_UNIX_FD, &answer, DBUS_TYPE_INVALID))
		give_up(error.name);
	puts(text_from_fd(answer));
	return 0;
}
