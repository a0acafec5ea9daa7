/*
 * xdg-dbus-proxy drops what it has not yet passed on when a client closes, which loses most calls of a
 * `dbus-send` that waits for no reply. So the relay makes one last call in the client's name, and closes only
 * once the bus, which works in order, has answered it.
 */
#include <endian.h>
#include <string.h>

#include "hakurei/desktop/relay/relay.h"

enum {
	METHOD_RETURN = 2,
	ERROR = 3
};

/* Each field is a code, a type and a value, padded to eight bytes. */
#define GET_ID \
	"l\1\0\1\0\0\0\0....\x5e\0\0\0" \
	"\1\1o\0\1\0\0\0/\0\0\0\0\0\0\0" \
	"\6\1s\0\x14\0\0\0org.freedesktop.DBus\0\0\0\0" \
	"\2\1s\0\x14\0\0\0org.freedesktop.DBus\0\0\0\0" \
	"\3\1s\0\5\0\0\0GetId\0\0\0"
#define REPLY_SERIAL_FIELD "\5\1u"

uint32_t relay_number(const char *message, size_t offset) {
	uint32_t number;
	memcpy(&number, message + offset, sizeof(number));
	return message[0] == 'B' ? be32toh(number) : le32toh(number);
}

size_t relay_farewell(char *message, uint32_t serial) {
	serial = htole32(serial);
	memcpy(message, GET_ID, sizeof(GET_ID) - 1);
	memcpy(message + RELAY_SERIAL, &serial, sizeof(serial));
	return sizeof(GET_ID) - 1;
}

/* No valid name or path holds the bytes that start this field. */
bool relay_is_reply(const char *message, size_t size, uint32_t serial) {
	size_t end = RELAY_HEADER_SIZE + (size_t)relay_number(message, RELAY_FIELDS_SIZE);
	if (message[1] != METHOD_RETURN && message[1] != ERROR)
		return false;
	for (size_t field = RELAY_HEADER_SIZE; field + 8 <= end && field + 8 <= size; field += 8)
		if (memcmp(message + field, REPLY_SERIAL_FIELD, sizeof(REPLY_SERIAL_FIELD)) == 0)
			return relay_number(message, field + sizeof(REPLY_SERIAL_FIELD)) == serial;
	return false;
}
