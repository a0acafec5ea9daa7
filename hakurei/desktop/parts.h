/* What the parts of desktop/ share. Each has a half that plans and a half that starts; all log failures. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "hakurei/desktop/server.h"
#include "hakurei/plan/plan.h"

struct bus {
	const char *label;               /* "session" or "system" */
	const struct bus_policy *policy; /* NULL for a bus that the app does not get */
	LIST(struct server) servers;     /* the places to try, in order */
};

enum {
	SESSION_BUS,
	SYSTEM_BUS,
	BUS_COUNT,
};

struct desktop_plan {
	const char *app_id; /* the config's, or one made from the instance id */
	struct server wayland, x11, pipewire;
	const char *x11_authority;
	struct bus buses[BUS_COUNT];
};

bool wayland_plan(struct plan *plan);
bool wayland_start(const struct plan *plan);

bool x11_plan(struct plan *plan);
bool x11_start(const struct plan *plan);

bool bus_plan(struct plan *plan);
void bus_print(const struct plan *plan, FILE *out);
bool bus_start(const struct plan *plan);

/* Adds the proxy's flags for a policy. */
void bus_policy_arguments(const struct bus_policy *policy, struct strings *args);

bool pipewire_plan(struct plan *plan);
bool pipewire_start(const struct plan *plan);

/* Plans the bind of the instance's socket `name` at `dst`. */
void desktop_plan_socket(struct plan *plan, struct container_plan *container, const char *name,
                         const char *dst);

/* Makes that socket, listening and open to the app's uid alone. -1 on failure. */
int desktop_listen(const struct plan *plan, const char *name);

/*
 * Makes the instance's socket `name`, and has the module of that name register it with `server` as a
 * security context that ends with the instance.
 */
bool desktop_start_context(const struct plan *plan, const struct server *server, const char *name);
