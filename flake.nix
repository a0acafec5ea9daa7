{
  description = "Runs each application under a uid of its own, in a container";

  inputs = {
    nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";
    home-manager = {
      url = "github:nix-community/home-manager";
      inputs.nixpkgs.follows = "nixpkgs";
    };
  };

  outputs =
    {
      self,
      nixpkgs,
      home-manager,
    }:
    let
      forEachSystem =
        outputs:
        nixpkgs.lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (
          system: outputs nixpkgs.legacyPackages.${system}
        );
    in
    {
      nixosModules = rec {
        hakurei = ./nixos/module;
        default = hakurei;
      };

      packages = forEachSystem (pkgs: rec {
        hakurei = pkgs.callPackage ./nixos/packages/hakurei.nix { };
        hsu = pkgs.callPackage ./nixos/packages/hsu.nix { inherit hakurei; };
        default = hakurei;
      });

      checks = forEachSystem (pkgs: {
        vm = pkgs.testers.runNixOSTest {
          imports = [ ./testsuite/nixos/vm.nix ];
          defaults.imports = [
            self.nixosModules.hakurei
            home-manager.nixosModules.home-manager
          ];
        };
      });
    };
}
