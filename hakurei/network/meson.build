manager_sources += files('checks.c', 'host_rule.c', 'network.c')

# These do no I/O, so that they can be fuzzed.
proxy_parser_sources = files(
  'host_rule.c', 'proxy/framing.c', 'proxy/policy.c', 'proxy/request.c', 'proxy/socks_request.c',
)
proxy_sources = proxy_parser_sources + files(
  'proxy/client.c', 'proxy/confine.c', 'proxy/dial.c', 'proxy/flow.c', 'proxy/http.c', 'proxy/socks.c',
  'proxy/wait.c',
)
http_parser = cc.find_library('http_parser', has_headers: 'http_parser.h')
proxy_dependencies = [common, http_parser, dependency('libseccomp'), dependency('threads')]

proxy = declare_dependency(
  link_with: static_library('proxy', proxy_sources, dependencies: proxy_dependencies),
  dependencies: proxy_dependencies,
)
executable('hakurei-proxy', 'proxy/main.c', dependencies: proxy, install: true, install_dir: libexecdir)
