{ config, lib, ... }:
let
  cfg = config.environment.hakurei;

  # Fails for the names in `set` whose `key` is not theirs alone, unless all who have it `mayShare`.
  distinct =
    what: set: key: mayShare:
    let
      groups = lib.attrValues (lib.groupBy (name: toString (key set.${name})) (lib.attrNames set));
      conflicts = names: lib.length names > 1 && !lib.all (name: mayShare set.${name}) names;
      offenders = lib.sort lib.lessThan (lib.concatLists (lib.filter conflicts groups));
    in
    {
      assertion = offenders == [ ];
      message = "the following hakurei ${what}: ${lib.concatStringsSep ", " offenders}";
    };
  never = _: false;

  withoutUid = lib.filter (name: config.users.users.${name}.uid == null) (lib.attrNames cfg.users);
in
{
  config.assertions = lib.mkIf cfg.enable [
    (distinct "apps have conflicting identities" cfg.apps (app: app.identity) (app: app.shareUid))
    (distinct "apps have conflicting names" cfg.apps (app: app.name) never)
    (distinct "users have conflicting userids" cfg.users lib.id never)
    {
      assertion = withoutUid == [ ];
      message = "the following hakurei users need a fixed users.users.<name>.uid: ${lib.concatStringsSep ", " withoutUid}";
    }
  ];
}
