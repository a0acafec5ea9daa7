/* file: URIs, as file managers pass them. Results live in the arena. */
#pragma once

/* The path of a file: URI on this host, or NULL for any other text. *rest is its query and fragment. */
const char *uri_to_path(const char *uri, const char **rest);

const char *uri_from_path(const char *path);
