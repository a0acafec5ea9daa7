{
  config,
  lib,
  pkgs,
  ...
}:
let
  inherit (lib) literalExpression mkOption types;
  cfg = config.environment.hakurei;
  ours = import ./types.nix lib;
in
{
  options.environment.hakurei = {
    enable = lib.mkEnableOption "hakurei, which runs each application under a uid of its own";

    package = mkOption {
      type = types.package;
      default = pkgs.callPackage ../packages/hakurei.nix { };
      defaultText = literalExpression "hakurei.packages.\${system}.hakurei";
      description = "The hakurei package.";
    };

    hsuPackage = mkOption {
      type = types.package;
      default = pkgs.callPackage ../packages/hsu.nix { hakurei = cfg.package; };
      defaultText = lib.literalMD "the hsu of `package`";
      description = "The hsu that the setuid wrapper runs. It must execute the shim of `package`.";
    };

    users = mkOption {
      type = types.attrsOf (types.ints.between 0 99);
      default = { };
      example.alice = 0;
      description = "The users who may run hakurei, each with a userid of their own.";
    };

    stateDir = mkOption {
      type = ours.absolutePath;
      default = "/var/lib/hakurei";
      description = "Where the apps' homes live.";
    };

    shell = mkOption {
      type = ours.absolutePath;
      default = "/run/current-system/sw/bin/bash";
      description = "The shell of the user inside each container.";
    };

    commonPaths = mkOption {
      type = types.listOf ours.entry;
      default = [ ];
      description = "Filesystem entries for every app, as in {manpage}`hakurei-config(5)`.";
    };

    extraHomeConfig = mkOption {
      type = types.deferredModule;
      default = { };
      description = "home-manager configuration for every app user.";
    };

    apps = mkOption {
      type = types.attrsOf (types.submodule ./app-options.nix);
      default = { };
      description = "The applications, by their reverse-DNS ids.";
    };
  };
}
