- id: kvbot
  name: kvbot static review
  description: Reviews the commits being pushed against their merge base.
  language: python
  entry: sh -c 'exec kvbot review --static --head "${PRE_COMMIT_TO_REF:-HEAD}" "$@"' kvbot
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
