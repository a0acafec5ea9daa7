unit_tests += {
  'git-syntax': {'sources': files('git_syntax.c') + workspace_syntax_source},
  'workspace-pattern': {
    'sources': files('pattern.c', '../../../hakurei/workspace/patterns.c') + workspace_pattern_source,
  },
}
