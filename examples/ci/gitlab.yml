# Add to .gitlab-ci.yml, and save the script `gate` as ci/gate.
gpubench:
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - ci/gate "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --suite bench.ini --budget 120 --max-processes 200
  artifacts:
    when: always
    paths: [gate-results]
    reports:
      junit: gate-results/gate.xml
