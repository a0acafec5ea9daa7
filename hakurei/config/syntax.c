/* JSON text to a tree. jansson parses; this file puts the usual mistakes into plain words. */
#include <jansson.h>
#include <string.h>

#include "hakurei/config/config.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct mistake {
	size_t offset;
	const char *what;
};

static size_t skip_string(const char *text, size_t size, size_t offset) {
	for (offset++; offset < size && text[offset] != '"'; offset++)
		offset += text[offset] == '\\';
	return offset;
}

static struct mistake first_mistake(const char *text, size_t size) {
	size_t last = 0;
	for (size_t i = 0, depth = 0; i < size; i++) {
		char c = text[i];
		if (c == '#' || (c == '/' && i + 1 < size && (text[i + 1] == '/' || text[i + 1] == '*')))
			return (struct mistake){i, "found a comment, which JSON does not allow"};
		if ((c == '}' || c == ']') && text[last] == ',')
			return (struct mistake){last, "found a trailing comma, which JSON does not allow"};
		if ((c == '{' || c == '[') && ++depth > CONFIG_DEPTH_MAX)
			return (struct mistake){i, "more than the limit of 64 levels of nesting"};
		if ((c == '}' || c == ']') && depth > 0)
			depth--;
		if (c != ' ' && c != '\t' && c != '\r' && c != '\n')
			last = i;
		if (c == '"')
			i = skip_string(text, size, i);
	}
	return (struct mistake){0};
}

static const char *describe(const char *text, struct mistake mistake) {
	size_t line = 1, column = 1;
	for (size_t i = 0; i < mistake.offset; i++) {
		column = text[i] == '\n' ? 1 : column + ((text[i] & 0xc0) != 0x80);
		line += text[i] == '\n';
	}
	return arena_printf("line %zu, column %zu: %s", line, column, mistake.what);
}

static const char *reword(const json_error_t *error) {
	const char *near = strstr(error->text, " near ");
	switch (json_error_code(error)) {
	case json_error_duplicate_key:
		return arena_printf("repeated key%s; expected each key once", near ? near + strlen(" near") : "");
	case json_error_null_character:
	case json_error_null_byte_in_key:
		return "expected a string with no NUL character";
	case json_error_invalid_utf8:
		return arena_printf("expected UTF-8 text: %s", error->text);
	case json_error_out_of_memory:
		return "out of memory";
	default:
		return error->text;
	}
}

const char *json_parse_text(const char *text, size_t size, json_t **tree) {
	if (size > CONFIG_SIZE_MAX)
		return "is larger than the limit of 4 MiB";
	if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
		return "line 1, column 1: expected UTF-8 text, not UTF-16";
	if (size >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0) {
		text += 3;
		size -= 3;
	}
	if (size == 0)
		return "line 1, column 1: expected a JSON object, but it is empty";

	json_error_t error = {0};
	struct mistake mistake = first_mistake(text, size);
	*tree = json_loadb(text, size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
	/* After an earlier error, what looked like a mistake may lie inside a string. */
	if (mistake.what && (*tree || mistake.offset < (size_t)error.position)) {
		json_decref(*tree);
		*tree = NULL;
		return describe(text, mistake);
	}
	return *tree ? NULL : arena_printf("line %d, column %d: %s", error.line, error.column, reword(&error));
}
