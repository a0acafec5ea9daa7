# environment.hakurei. It needs home-manager's NixOS module beside it.
{
  imports = [
    ./options.nix
    ./assertions.nix
    ./users.nix
    ./launchers.nix
    ./sharefs.nix
  ];
}
