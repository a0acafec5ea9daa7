# One app of one user, from its options to its launcher. Everything in this folder uses Nix builtins alone,
# so that it can be tested without nixpkgs. Of `pkgs` it needs runCommand, writeScript and runtimeShell.
{
  pkgs,
  hakurei,
  # { stateDir, shell, commonPaths, groups, drivers, drivers32 }: the last two are link targets, or null.
  system,
  # { userid, home }
  user,
  id,
  # Those that defaults.nix has may be left out.
  options,
  # The `share` of each other app.
  otherShares ? [ ],
}:
let
  app = import ./with-defaults.nix options;
  scripts = import ./scripts.nix {
    inherit app;
    interpreter = pkgs.runtimeShell;
  };
  noShare = "hakurei app ${id}: there is no pkgs.${app.name}; set `share` to the package with its desktop files";
in
rec {
  share =
    if !app.graphical then
      null
    else if app.share != null then
      app.share
    else
      pkgs.${app.name} or (throw noShare);

  config = import ./config.nix {
    inherit id app system user;
    start = "${pkgs.writeScript "${app.name}-start" scripts.start}";
  };

  configFile =
    pkgs.runCommand "${app.name}-config.json"
      {
        json = builtins.toJSON config;
        passAsFile = [ "json" ];
      }
      ''
        cp "$jsonPath" "$out"
        ${hakurei}/bin/hakurei show --no-store "$out" >/dev/null
      '';

  launcherText = scripts.launcher { inherit hakurei configFile; };

  package =
    pkgs.runCommand app.name
      {
        inherit launcherText;
        passAsFile = [ "launcherText" ];
        sources = if share != null then [ share ] ++ (if share ? man then [ share.man ] else [ ]) else [ ];
        # Two apps from one package would collide in the user's profile, and look alike in the menu.
        label = if builtins.elem share otherShares then app.name else "";
      }
      ''
        install -D "$launcherTextPath" "$out/bin/${app.name}"
        ${pkgs.runtimeShell} ${./link-share.bash} "$out/bin/${app.name}" "$out/share" "$label" $sources
      '';
}
