/* Facts about the caller and this launch: all that planning knows of the world, but for getenv. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define USERID_MAX 9999
#define UIDS_PER_USER 100000
#define FIRST_APP_UID 10000

struct instance_id {
	uint8_t bytes[16];
	char text[33];
};

struct host {
	uid_t uid;
	gid_t gid;
	unsigned userid;
	const char *temp_dir, *share_path, *ledger_path;
	const char *runtime_path, *run_dir_path; /* NULL without XDG_RUNTIME_DIR */
};

uid_t app_uid(unsigned userid, int64_t identity);

void host_describe(struct host *host, unsigned userid);

/* Asks hsu for the userid, and describes the host. Logs a failure. */
bool host_discover(struct host *host);

bool instance_id_make(struct instance_id *id);
