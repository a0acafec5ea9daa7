/* echo-sdbus session|system NAME TEXT: calls Echo with sd-bus, and prints the answer. */
#include <systemd/sd-bus.h>

#include "echo.h"

int main(int argc, char **argv) {
	sd_bus *bus;
	if (argc != 4 || (strcmp(argv[1], "system") == 0 ? sd_bus_open_system(&bus) : sd_bus_open_user(&bus)) < 0)
		give_up("cannot connect");
	sd_bus_error error = SD_BUS_ERROR_NULL;
	sd_bus_message *reply;
	int answer;
	if (sd_bus_call_method(bus, argv[2], ECHO_PATH, ECHO_INTERFACE, ECHO_METHOD, &error, &reply, "h",
	                       text_to_fd(argv[3])) < 0)
		give_up(error.name);
	if (sd_bus_message_read(reply, "h", &answer) <= 0)
		give_up("the answer holds no descriptor");
	puts(text_from_fd(answer));
	return 0;
}
