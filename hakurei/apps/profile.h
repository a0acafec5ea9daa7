/*
 * Profiles: configs that leave out what `install` decides, laid over the bases that they extend. The caller's
 * own come before the shipped ones. Everything lives in the arena.
 */
#pragma once

#include "hakurei/config/config.h"

/* Among a profile's folders, the caller's working directory. */
#define CURRENT_FOLDER "."

/* For an instance that is lent a file of its own, and so must not hand it to one that is already running. */
struct when_lent {
	struct strings arguments;
	struct pairs env;
	bool private_tmpdir;
};

struct profile {
	struct config config; /* with no identity, and no path if there are `programs` */
	struct strings programs, arguments, pass_env, own_names;
	struct pairs folders; /* each "read" or "write" */
	struct pairs menu;    /* the keys of a desktop entry */
	struct when_lent when_lent;
	const char *files; /* "read", "write" or NULL */
};

/* The name of an app, a profile or a base. It needs no quoting, and is never a number or a path with a slash.
 */
bool name_is_valid(const char *name);

/* NULL, or what was expected. */
const char *name_problem(const char *name);

/* The sorted names of the files NAME.json in a directory. */
struct strings names_in(const char *directory);

/* A profile can be installed. Either kind can be extended. */
enum layer_kind {
	LAYER_PROFILE = 1,
	LAYER_BASE = 2,
	LAYER_ANY = LAYER_PROFILE | LAYER_BASE,
};

struct strings layer_names(enum layer_kind kinds);

/* Reads a profile, with the bases in `with` laid over it. Gives NULL, or the problem with its place. */
const char *profile_load(struct profile *profile, const char *name, const struct strings *with);
