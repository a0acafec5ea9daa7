/*
 * xdg-desktop-portal trusts a peer as the host unless it finds /.flatpak-info in its root. The peer that it
 * sees is the proxy, so the proxy's container carries that file, with the record that goes with it.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fd.h"
#include "common/log.h"
#include "hakurei/desktop/bounded.h"
#include "hakurei/desktop/parts.h"

void plan_workspace(struct plan *plan, const struct entry *entry);

/*
 * Not the app's id alone: the portals would share permissions and documents with a Flatpak or another
 * identity of that name, and would let this app have that Flatpak started with a command of its choice.
 */
static const char *portal_name(const struct config *config) {
	bool named = config->id && *config->id;
	char *name =
	    arena_printf("app.hakurei.i%d%s%s", (int)config->identity, named ? "." : "", named ? config->id : "");
	for (char *c = name; *(c += strspn(c, BUS_WORD "."));)
		*c = '_';
	return name;
}

static const char *instance_name(const struct plan *plan) {
	return arena_printf("hakurei-%s", plan->id.text);
}

static bool is_there(const void *path) {
	return access(path, F_OK) == 0;
}

/* The portal answers with paths below its own mount, so the app's share of it appears at that same place. */
static void plan_documents(struct plan *plan) {
	const char *mount = path_join(plan->host->runtime_path, "doc");
	const char *share = arena_printf("%s/by-app/%s", mount, portal_name(plan->config));
	struct statx status;
	if (statx(AT_FDCWD, mount, AT_STATX_DONT_SYNC | AT_SYMLINK_NOFOLLOW, 0, &status) != 0 ||
	    !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) ||
	    !run_bounded(arena_printf("the document portal at %s", mount), is_there, share, -1)) {
		log_debug("the document portal is not running, so the app cannot read files picked in a portal");
		return;
	}
	struct entry *entry = arena_alloc(sizeof(*entry));
	*entry = (struct entry){.type = ENTRY_WORKSPACE, .src = share, .dst = mount, .write = true};
	plan_workspace(plan, entry);
}

/* Without a runtime directory there is no record, and the portals refuse the app everything. */
void portal_plan(struct plan *plan) {
	if (!plan->host->runtime_path ||
	    !bus_policy_reaches(plan->desktop->buses[SESSION_BUS].policy, PORTAL_NAME))
		return;
	const char *directory = arena_printf("%s/.flatpak/%s", plan->host->runtime_path, instance_name(plan));
	plan->desktop->portal_record = path_join(directory, "bwrapinfo.json");
	plan_grant(plan, (struct grant){GRANT_DIRECTORY, (uint32_t)plan->config->identity, .path = directory,
	                                .ensure = true});
	plan_documents(plan);
}

void portal_identify(const struct plan *plan, struct container_plan *proxy) {
	const struct container_config *container = &plan->config->container;
	const char *info =
	    arena_printf("[Application]\nname=%s\n[Instance]\ninstance-id=%s\n[Context]\nshared=%s\n",
	                 portal_name(plan->config), instance_name(plan),
	                 container->host_net || container->network ? "network;" : "");
	plan_op(proxy, (struct op){.type = OP_FILE, .src = info, .dst = "/.flatpak-info", .mode = 0400});
}

/* The portals look pids up in this process's namespace, where the proxy's holds nothing of the user's. */
bool portal_record(const struct plan *plan, pid_t proxy) {
	const char *path = plan->desktop->portal_record;
	if (!path)
		return true;
	const char *text = arena_printf("{\"child-pid\": %d}\n", proxy);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return (fd >= 0 && fchmod(fd, 0600) == 0 && write_all(fd, text, strlen(text))) ||
	       fail("cannot write %s: %s", path, cause());
}
