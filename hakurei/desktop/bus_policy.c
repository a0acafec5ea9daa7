/* Bus policies: what they may hold, the default one, and their form as flags of xdg-dbus-proxy. */
#include <string.h>

#include "common/log.h"
#include "hakurei/desktop/bus_wire.h"
#include "hakurei/desktop/desktop.h"
#include "hakurei/desktop/parts.h"

/* Two or more elements between dots, none starting with a digit, and then perhaps a star. */
static bool is_dotted(const char *text, const char *alphabet) {
	if (strlen(text) > BUS_NAME_LENGTH_MAX)
		return false;
	for (size_t elements = 1;; elements++) {
		if (strcmp(text, "*") == 0)
			return elements > 2;
		size_t length = strspn(text, alphabet);
		if (length == 0 || (*text >= '0' && *text <= '9'))
			return false;
		text += length;
		if (*text != '.')
			return *text == '\0' && elements >= 2;
		text++;
	}
}

static bool is_object_path(const char *path) {
	if (strcmp(path, "/") == 0)
		return true;
	while (*path == '/' && strcmp(path, "/*") != 0) {
		size_t length = strspn(++path, BUS_WORD);
		if (length == 0)
			return false;
		if (*(path += length) == '\0')
			return true;
	}
	return *path == '/';
}

const char *bus_name_check(const char *name) {
	return *name != '-' && is_dotted(name, BUS_WORD "-")
	           ? NULL
	           : "expected a bus name such as org.example.App, with an optional .* at its end";
}

const char *bus_rule_check(const char *rule) {
	const char *at = strchrnul(rule, '@');
	const char *method = arena_strndup(rule, (size_t)(at - rule));
	bool any_method = strcmp(method, "*") == 0 || (!*method && *at);
	return (any_method || is_dotted(method, BUS_WORD)) && (!*at || is_object_path(at + 1))
	           ? NULL
	           : "expected a rule such as *, org.example.Interface.Method or org.example.Interface.*@/path/*";
}

static void own_below(struct bus_policy *policy, const char *prefix, const char *id) {
	const char *name = arena_printf("%s%s.*", prefix, id);
	if (bus_name_check(name))
		log_debug("the app owns no %s, which is not a bus name", name);
	else
		strings_add(&policy->own, name);
}

struct bus_policy *bus_policy_default(const char *id, bool mpris) {
	struct bus_policy *policy = arena_alloc(sizeof(*policy));
	policy->filter = true;
	strings_add(&policy->talk, BUS_NAME);
	strings_add(&policy->talk, "org.freedesktop.Notifications");
	/* Not all of org.freedesktop.portal.*: Flatpak's own starts programs outside the container. */
	strings_add(&policy->talk, PORTAL_NAME);
	strings_add(&policy->talk, DOCUMENTS_NAME);
	if (id && *id) {
		own_below(policy, "", id);
		if (mpris)
			own_below(policy, "org.mpris.MediaPlayer2.", id);
	}
	return policy;
}

/* "a.b.*" covers a.b and every name below it. */
static bool covers(const char *pattern, const char *name) {
	const char *star = strstr(pattern, ".*");
	if (!star)
		return strcmp(pattern, name) == 0;
	size_t stem = (size_t)(star - pattern);
	return strncmp(pattern, name, stem) == 0 && (name[stem] == '.' || name[stem] == '\0');
}

bool bus_policy_reaches(const struct bus_policy *policy, const char *name) {
	bool reaches = !policy->filter;
	EACH (pattern, policy->talk)
		reaches = reaches || covers(*pattern, name);
	EACH (pattern, policy->own)
		reaches = reaches || covers(*pattern, name);
	EACH (rule, policy->call)
		reaches = reaches || covers(rule->name, name);
	return reaches;
}

/* A name is always joined to its flag, so it is never an argument of its own. */
static void add_names(struct strings *args, const char *flag, const struct strings *names) {
	EACH (name, *names)
		strings_add(args, arena_printf("--%s=%s", flag, *name));
}

static void add_rules(struct strings *args, const char *flag, const struct pairs *rules) {
	EACH (rule, *rules)
		strings_add(args, arena_printf("--%s=%s=%s", flag, rule->name, rule->value));
}

void bus_policy_arguments(const struct bus_policy *policy, struct strings *args) {
	if (policy->filter)
		strings_add(args, "--filter");
	if (policy->log)
		strings_add(args, "--log");
	add_names(args, "see", &policy->see);
	add_names(args, "talk", &policy->talk);
	add_names(args, "own", &policy->own);
	add_rules(args, "call", &policy->call);
	add_rules(args, "broadcast", &policy->broadcast);
}
