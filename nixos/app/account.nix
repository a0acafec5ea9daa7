# The system account of one identity of one user.
stateDir: userid: identity: {
  name = "u${toString userid}_a${toString identity}";
  uid = userid * 100000 + 10000 + identity;
  home = "${stateDir}/u${toString userid}/a${toString identity}";
}
