# hsu executes the shim of the build that it came from, so it is taken from that build.
{ runCommand, hakurei }:

runCommand "hsu-${hakurei.version}" { meta.mainProgram = "hsu"; } ''
  install -D ${hakurei}/libexec/hakurei/hsu $out/bin/hsu
''
