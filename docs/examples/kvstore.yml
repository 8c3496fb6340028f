name: kvstore

# With `pull_request`, a fork could edit this file and leave out the approval and the sandbox.
on:
  pull_request_target:
  merge_group:

permissions:
  actions: read
  contents: read

concurrency:
  group: kvstore-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: [self-hosted, linux, x64]
    timeout-minutes: 120
    # Give `kvbot-forks` required reviewers. Each push to a fork then waits for one of them.
    environment: >-
      ${{ github.event_name == 'pull_request_target'
      && github.event.pull_request.head.repo.full_name != github.repository
      && 'kvbot-forks' || 'kvbot' }}
    env:
      BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
      # The commit that was approved, whatever the branch holds by now.
      HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
    # Nothing is checked out, so no file of the change can pass for the bot's settings.
    steps:
      - name: Fetch the commits
        working-directory: ${{ runner.temp }}
        env:
          TOKEN: ${{ github.token }}
        run: |
          basic=$(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap=0)
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraHeader
          export GIT_CONFIG_VALUE_0="Authorization: Basic $basic"
          git init --quiet --bare change.git
          git -C change.git fetch --quiet --no-tags "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" \
            "refs/heads/${BASE#refs/heads/}:refs/heads/base" "$HEAD"
      - name: Download the libraries that your build made
        if: vars.KVBOT_BUILD_WORKFLOW
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          WORKFLOW: ${{ vars.KVBOT_BUILD_WORKFLOW }}
        run: |
          download() {
            run=$(gh run list --workflow "$WORKFLOW" --commit "$1" --status success \
              --json databaseId --jq '.[0].databaseId // empty')
            [ -n "$run" ] && gh run download "$run" --name "libmxnet-$1" --dir "$2"
          }
          for _ in $(seq 60); do download "$HEAD" head && break; sleep 60; done
          download "$(git -C change.git merge-base base "$HEAD")" base || true
      - name: Review
        working-directory: ${{ runner.temp }}
        run: |
          built=()
          if [ -d head ]; then built+=(--library head/libmxnet.so); fi
          if [ -d head ] && [ -d base ]; then built+=(--base-library base/libmxnet.so); fi
          kvbot review --repo change.git --base base --head "$HEAD" --require-sandbox "${built[@]}" \
            --format github --summary "$GITHUB_STEP_SUMMARY"
