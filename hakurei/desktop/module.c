#include "hakurei/desktop/module.h"

#include <dlfcn.h>

#include "build_config.h"
#include "common/arena.h"
#include "common/log.h"

void *module_load(const char *name) {
	return dlopen(arena_printf(LIBEXEC_DIR "/%s.so", name), RTLD_LAZY);
}

bool module_run(const void *request) {
	const struct module_request *typed = request;
	void *module = module_load(typed->module);
	__typeof__(&module_main) entry = module ? dlsym(module, "module_main") : NULL;
	return entry ? entry(typed) : fail("cannot load the %s module: %s", typed->module, dlerror());
}
