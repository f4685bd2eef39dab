#!/usr/bin/env bash
# One step of the release workflow: draft | binary TARGET | image ARCH | manifest | publish DIGEST
set -euo pipefail

fail() {
    echo "error: $1" >&2
    exit 1
}

[[ ${VERSION:-} =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "the version must look like 1.2.3"
grep -qx "version = \"$VERSION\"" Cargo.toml || fail "Cargo.toml has another version than $VERSION"
tag=v$VERSION
image=ghcr.io/$(echo "$GITHUB_REPOSITORY" | tr '[:upper:]' '[:lower:]')

log_in() {
    echo "$GH_TOKEN" | docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin
}

case ${1:-} in
draft)
    gh auth setup-git
    existing=$(git ls-remote --tags origin "refs/tags/$tag")
    [[ -z $existing ]] || fail "$tag exists already"
    # A run that failed has left its draft.
    gh release view "$tag" || gh release create "$tag" --draft --title "$tag" --generate-notes
    ;;
binary)
    rustup target add "$2"
    env -u GH_TOKEN REVIEW_GATE_FROM="$GITHUB_REPOSITORY@$tag" cargo build --release --locked --target "$2"
    program=review-gate
    [[ $2 != *windows* ]] || program=review-gate.exe
    cp LICENSE "target/$2/release/"
    tar -czf "target/review-gate-$2.tar.gz" -C "target/$2/release" "$program" LICENSE
    gh release upload "$tag" "target/review-gate-$2.tar.gz" --clobber
    ;;
image)
    docker build --build-arg PROFILE=release --build-arg "REVIEW_GATE_FROM=$GITHUB_REPOSITORY@$tag" \
        --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$image:$tag-$2" .
    docker run --rm "$image:$tag-$2" demo
    log_in
    docker push "$image:$tag-$2"
    ;;
manifest)
    log_in
    docker buildx imagetools create --tag "$image:$tag" "$image:$tag-amd64" "$image:$tag-arm64"
    digest=$(docker buildx imagetools inspect "$image:$tag" --format '{{json .Manifest.Digest}}' | tr -d '"')
    printf 'name=%s\ndigest=%s\n' "$image" "$digest" >>"$GITHUB_OUTPUT"
    ;;
publish)
    [[ ${2:-} =~ ^sha256:[0-9a-f]{64}$ ]] || fail "the image's digest is missing"
    grep -qx '  image: Dockerfile' action.yml || fail "action.yml does not build the Dockerfile"
    # Only the tag leads to this commit, so the branch goes on building in any fork.
    git switch --quiet --detach
    action=$(sed "s|^  image: Dockerfile\$|  image: docker://$image@$2|" action.yml)
    echo "$action" >action.yml
    # The setup action checks its download against these.
    files=$(mktemp -d)
    gh release download "$tag" --pattern 'review-gate-*.tar.gz' --dir "$files"
    (cd "$files" && sha256sum review-gate-*.tar.gz) >setup/SHA256SUMS
    rm -r "$files"
    git add action.yml setup/SHA256SUMS
    git -c user.name=review-gate -c user.email=review-gate@example.invalid commit --message "Release $tag"
    gh auth setup-git
    # A run that failed after the push has left the same tag.
    if ! { git fetch --quiet origin "refs/tags/$tag" && git diff --quiet FETCH_HEAD HEAD; }; then
        git push origin "HEAD:refs/tags/$tag"
    fi
    gh release upload "$tag" setup/SHA256SUMS --clobber
    gh release edit "$tag" --draft=false
    ;;
*)
    fail "the steps are draft, binary, image, manifest and publish"
    ;;
esac
