#include <stdio.h>
#include <string.h>

#include "hakurei/desktop/relay/relay.h"

size_t relay_claim(char *line, const char *command, uid_t uid) {
	char digits[16];
	snprintf(digits, sizeof(digits), "%u", uid);
	char *end = stpcpy(stpcpy(line, command), " ");
	for (const char *digit = digits; *digit; digit++)
		end += sprintf(end, "%02x", *digit);
	return (size_t)(stpcpy(end, "\r\n") - line);
}
