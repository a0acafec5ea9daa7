# A stand-in for nixpkgs. Its derivations are real, and are built with the lab's own programs.
rec {
  runtimeShell = "/usr/bin/bash";

  runCommand =
    name: attributes: command:
    derivation (
      removeAttrs attributes [ "meta" ]
      // {
        inherit name;
        system = builtins.currentSystem;
        builder = runtimeShell;
        # Nix kills a builder that closes its output, as coreutils do just before they end. So bash must not exec them.
        args = [ "-euc" "${command}\nexit" ];
        PATH = "/usr/bin";
      }
    );

  writeScript =
    name: text:
    runCommand name { inherit text; passAsFile = [ "text" ]; } ''install "$textPath" "$out"'';

  hakurei = runCommand "hakurei" { } ''
    mkdir -p $out/bin
    ln -s /usr/local/bin/hakurei $out/bin
  '';

  # What /run/current-system points at.
  currentSystem = runCommand "system" { } ''
    mkdir $out
    ln -s /usr $out/sw
  '';

  viewer = runCommand "viewer" { } ''
    install -D /dev/null $out/bin/viewer
    install -D /dev/null $out/share/icons/hicolor/48x48/apps/viewer.png
    install -D /dev/null $out/share/pixmaps/viewer.xpm
    install -D /dev/null $out/share/dbus-1/services/org.example.Viewer.service
    install -D ${./viewer.desktop} $out/share/applications/org.example.Viewer.desktop
  '' // {
    man = runCommand "viewer-man" { } "install -D /dev/null $out/share/man/man1/viewer.1.gz";
  };
}
