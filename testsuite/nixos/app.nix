# nixos/app for alice in the lab.
{
  options,
  system ? { },
  userid ? 0,
}:
let
  pkgs = import ./pkgs.nix;
  bind = src: { type = "bind"; inherit src; };
in
import ../../nixos/app {
  inherit pkgs;
  inherit (pkgs) hakurei;
  id = "org.example.App";
  user = { inherit userid; home = "/home/alice"; };
  options = { name = "app"; identity = 1; share = pkgs.viewer; } // options;
  system = {
    stateDir = "/var/tmp/nixos-homes";
    shell = "/run/current-system/sw/bin/bash";
    # Debian's programs do not find their libraries in the store.
    commonPaths = map bind [ "/lib" "/usr/lib" "/usr/share" ] ++ [ (bind "/lib64" // { optional = true; }) ];
    groups = [ ];
    drivers = null;
    drivers32 = null;
  } // system;
}
