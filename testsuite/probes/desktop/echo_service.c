/* echo-service session|system NAME…: owns the names, answers Echo, and broadcasts Echoed after each answer.
 */
#include <systemd/sd-bus.h>

#include "echo.h"

static int on_call(sd_bus_message *call, void *data, sd_bus_error *error) {
	(void)data, (void)error;
	int given;
	if (sd_bus_message_is_method_call(call, ECHO_INTERFACE, ECHO_METHOD) <= 0 ||
	    sd_bus_message_read(call, "h", &given) <= 0)
		return 0;
	int answer = text_to_fd(text_from_fd(given));
	sd_bus_reply_method_return(call, "h", answer);
	close(answer);
	sd_bus_emit_signal(sd_bus_message_get_bus(call), ECHO_PATH, ECHO_INTERFACE, "Echoed", "s",
	                   text_from_fd(given));
	return 1;
}

int main(int argc, char **argv) {
	sd_bus *bus;
	if (argc < 3 ||
	    (strcmp(argv[1], "system") == 0 ? sd_bus_open_system(&bus) : sd_bus_open_user(&bus)) < 0 ||
	    sd_bus_add_object(bus, NULL, ECHO_PATH, on_call, NULL) < 0)
		give_up("cannot connect");
	for (int i = 2; i < argc; i++)
		if (sd_bus_request_name(bus, argv[i], 0) < 0)
			give_up("cannot own a name");
	for (int progress; (progress = sd_bus_process(bus, NULL)) >= 0;)
		if (progress == 0)
			sd_bus_wait(bus, UINT64_MAX);
	return 1;
}
