# The flake's outputs, over a nixpkgs whose stdenv builds with the lab's compiler and libraries.
lib:
let
  pkgs = import ./pkgs.nix;

  stdenv.mkDerivation =
    recipe:
    pkgs.runCommand "${recipe.pname}-${recipe.version}" { inherit (recipe) src version mesonFlags; } ''
      meson setup build $src --prefix=$out --buildtype=plain -Doptimization=1 $mesonFlags
      meson install -C build
      ${recipe.postInstall}
    '';

  # Every other dependency is Debian's, in /usr.
  debian = { type = "derivation"; outPath = "/usr"; };
  callPackage =
    file: overrides:
    let
      required = lib.filterAttrs (_: hasDefault: !hasDefault) (builtins.functionArgs (import file));
      known = { inherit lib stdenv; inherit (pkgs) runCommand; } // overrides;
    in
    import file (lib.mapAttrs (name: _: known.${name} or debian) required);
in
lib.fix (
  self:
  (import ../../flake.nix).outputs {
    inherit self;
    nixpkgs = { inherit lib; legacyPackages.${builtins.currentSystem} = { inherit callPackage; }; };
    home-manager = null;
  }
)
