unit_tests += {
  'workspace-pattern': {
    'sources': files('pattern.c', '../../../hakurei/workspace/patterns.c') + workspace_pattern_source,
  },
}
