/* The commands that only print a text: version, license and template. */
#include "build_config.h"
#include "hakurei/commands/command.h"
#include "hakurei/config/config.h"

static int version(const struct strings *operands) {
	(void)operands;
	puts(HAKUREI_VERSION);
	return 0;
}

static int license(const struct strings *operands) {
	(void)operands;
	fputs(LICENSE_TEXT, stdout);
	return 0;
}

static int template(const struct strings *operands) {
	(void)operands;
	print_json(config_template());
	return 0;
}

const struct command command_version = {"version", "", "Print the version", .run = version};
const struct command command_license = {"license", "", "Print the licence", .run = license};
const struct command command_template = {"template", "", "Print a config that uses every key",
                                         .run = template};
