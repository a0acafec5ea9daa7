# Gives each user hakurei and a launcher for each app.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  cfg = config.environment.hakurei;
  inherit (config.hardware) graphics;

  linkTarget = path: config.systemd.tmpfiles.settings.graphics-driver.${path}."L+".argument;
  system = {
    inherit (cfg) stateDir shell commonPaths;
    groups = lib.optional (cfg.sharefs.source != null) cfg.sharefs.group;
    drivers = if graphics.enable then linkTarget "/run/opengl-driver" else null;
    drivers32 = if graphics.enable && graphics.enable32Bit then linkTarget "/run/opengl-driver-32" else null;
  };

  appsOf =
    user:
    lib.fix (
      apps:
      lib.mapAttrs (
        id: options:
        import ../app {
          inherit pkgs system user id options;
          hakurei = cfg.package;
          otherShares = lib.mapAttrsToList (_: app: app.share) (removeAttrs apps [ id ]);
        }
      ) cfg.apps
    );
in
{
  config.home-manager.users = lib.mkIf cfg.enable (
    lib.mapAttrs (
      name: userid:
      let
        user = {
          inherit userid;
          inherit (config.users.users.${name}) home;
        };
      in
      {
        home.packages = [ cfg.package ] ++ lib.mapAttrsToList (_: app: app.package) (appsOf user);
      }
    ) cfg.users
  );
}
