/* Adds or removes the host entry localuser:#UID. */
#include <X11/Xauth.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xcb/xcb.h>

#include "common/log.h"
#include "hakurei/desktop/module.h"

static Xauth *find_cookie(const struct module_request *request) {
	char host[HOST_NAME_MAX + 1] = "";
	if (!request->authority || setenv("XAUTHORITY", request->authority, true) != 0 ||
	    gethostname(host, sizeof(host)) != 0)
		return NULL;
	char *kind = "MIT-MAGIC-COOKIE-1";
	int kind_length = (int)strlen(kind);
	return XauGetBestAuthByAddr(FamilyLocal, strlen(host), host, strlen(request->display_number),
	                            request->display_number, 1, &kind, &kind_length);
}

bool module_main(const struct module_request *request) {
	const Xauth *cookie = find_cookie(request);
	xcb_auth_info_t auth = {0};
	if (cookie)
		auth = (xcb_auth_info_t){cookie->name_length, cookie->name, cookie->data_length, cookie->data};

	/* A server that refuses the caller took no entry from it, or is not the one that did. */
	xcb_connection_t *connection = xcb_connect_to_fd(MODULE_SERVER_FD, cookie ? &auth : NULL);
	if (xcb_connection_has_error(connection))
		return request->revoke || fail("%s refuses the connection; XAUTHORITY is %s", request->server,
		                               request->authority ? request->authority : "not set");

	char entry[32];
	int size = snprintf(entry, sizeof(entry), "localuser%c#%u", '\0', request->uid);
	uint8_t mode = request->revoke ? XCB_HOST_MODE_DELETE : XCB_HOST_MODE_INSERT;
	const xcb_generic_error_t *error = xcb_request_check(
	    connection,
	    xcb_change_hosts_checked(connection, mode, XCB_FAMILY_SERVER_INTERPRETED, size, (uint8_t *)entry));
	if (error)
		return fail("%s refuses to change its host list for uid %u: X error %u", request->server,
		            request->uid, error->error_code);
	return request->revoke || !xcb_connection_has_error(connection) ||
	       fail("%s closed the connection", request->server);
}
