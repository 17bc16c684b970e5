# Both hooks always run: a change to a data file alone can change a verdict, and pre-commit
# cannot know which files a spec reads. Without `args`, they take safetyspec.yaml and specs/.
- id: safetyspec
  name: safetyspec check
  description: Check every requirement of the safety specs.
  entry: safetyspec check --quiet
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"  # the first with these names of stages

- id: safetyspec-lint
  name: safetyspec lint
  description: Find faults in the safety specs, without their data.
  entry: safetyspec lint --strict
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"  # the first with these names of stages
