/*
 * hakurei-relay COUNT PROXY [ARG…] starts xdg-dbus-proxy and stands between it and the app.
 *
 * libdbus names its own uid when it authenticates, and inside a container that is not the uid which the bus
 * sees; the relay names the caller's in its place. It also serves sockets that the manager made, so the app's
 * container can bind them while the proxy is still starting. The proxy filters the messages. The relay
 * only withholds descriptors that would let the app borrow the caller's rights.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* The proxy inherits this one. COUNT listening sockets follow it. */
#define RELAY_READY_FD 3

/* Where the proxy listens for the clients of each of those, by its index. */
#define RELAY_PROXY_SOCKET "/tmp/proxy-%d"

#define RELAY_LINE_MAX 1024

/* Writes the line "COMMAND HEX-UID\r\n" and returns its length. */
size_t relay_claim(char *line, const char *command, uid_t uid);

/* These copy one direction of a connection, with its descriptors, until either end fails or closes. */
void relay_from_client(int client, int proxy, uid_t uid);
void relay_from_proxy(int proxy, int client);
