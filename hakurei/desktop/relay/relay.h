/*
 * hakurei-relay PROXY [ARG…] starts xdg-dbus-proxy and stands between it and the app.
 *
 * libdbus names its own uid when it authenticates, and inside a container that is not the uid which the bus
 * sees; the relay names the caller's in its place. It also serves sockets that the manager made, so the app's
 * container can bind them while the proxy is still starting. The proxy filters the messages. The relay
 * only withholds descriptors that would let the app borrow the caller's rights.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * A socket to the manager, which sends the listening sockets there, in one message. The proxy inherits it,
 * writes a byte to it once it is ready, and ends when the other end closes.
 */
#define RELAY_CONTROL_FD 3

/* Where the proxy listens for the clients of each of those, by its index. */
#define RELAY_PROXY_SOCKET "/tmp/proxy-%d"

#define RELAY_LINE_MAX 1024

/* Writes the line "COMMAND HEX-UID\r\n" and returns its length. */
size_t relay_claim(char *line, const char *command, uid_t uid);

/* The fixed part of a message: where its numbers are, and its size. */
enum {
	RELAY_BODY_SIZE = 4,
	RELAY_SERIAL = 8,
	RELAY_FIELDS_SIZE = 12,
	RELAY_HEADER_SIZE = 16,
};

uint32_t relay_number(const char *message, size_t offset);

/* Writes a call that the bus itself answers, and returns its size. */
size_t relay_farewell(char *message, uint32_t serial);
bool relay_is_reply(const char *message, size_t size, uint32_t serial);

struct connection {
	int client, proxy;
	_Atomic uint32_t farewell; /* its serial, once it is made */
};

/*
 * These copy one direction of a connection, with its descriptors. The first ends with the client's input, and
 * is true if it could then send a farewell. The second ends with the proxy's, or at the reply to that.
 */
bool relay_from_client(struct connection *connection, uid_t uid);
void relay_from_proxy(struct connection *connection);
