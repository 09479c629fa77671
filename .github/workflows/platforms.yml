# Builds and tests the wheels and the C library on Linux, Windows and macOS. pyproject.toml configures the wheels.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2022, macos-15]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install cibuildwheel==4.3.5
      - run: python -m cibuildwheel --output-dir wheelhouse
      - uses: actions/upload-artifact@v5
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl

  c-library:
    name: C library (${{ matrix.name }})
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux, os: ubuntu-24.04, options: "" }
          - { name: macos, os: macos-15, options: -DCMAKE_OSX_DEPLOYMENT_TARGET=13.0 }
          - { name: msvc, os: windows-2022, options: "" }
          - { name: clang-cl, os: windows-2022, options: -TClangCL }
          - { name: msvc-cuda, os: windows-2022, options: -DARDY_CUDA=ON }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with: { repository: JuliaStrings/utf8proc, ref: v2.8.0, path: build/deps/utf8proc }
      - uses: actions/checkout@v5
        with: { repository: doctest/doctest, ref: v2.4.12, path: build/deps/doctest }
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install --target build/deps "cmeel-eigen<4" nlohmann-json
      - name: Fetch the CUDA compiler
        if: matrix.name == 'msvc-cuda'
        run: |
          python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["tool"]["scikit-build"]["overrides"][0]["build"]["requires"], sep="\n")' > build/cuda.txt
          python -m pip install --target build/deps --requirement build/cuda.txt
          echo "CUDA_HOME=$GITHUB_WORKSPACE/build/deps/nvidia/cu13" >> "$GITHUB_ENV"
      # With CUDA, the tests stand in for its runtime in a way that only Linux's linker is known to allow.
      - name: Build
        run: |
          cmake -S . -B build/c ${{ matrix.options }} -DARDY_PYTHON=OFF -DARDY_TESTS=${{ matrix.name != 'msvc-cuda' }} \
            -DCMAKE_INCLUDE_PATH="$GITHUB_WORKSPACE/build/deps;$GITHUB_WORKSPACE/build/deps/doctest" \
            -DUTF8PROC_SOURCE=build/deps/utf8proc
          cmake --build build/c --config Release --parallel 3
          cmake --install build/c --config Release --prefix build/ardy
      - name: Run the C++ tests
        if: matrix.name != 'msvc-cuda'
        run: build/c/${{ runner.os == 'Windows' && 'Release/' || '' }}ardy_tests
      - name: Run the example
        run: |
          cmake -S examples/c -B build/steer -DCMAKE_PREFIX_PATH="$GITHUB_WORKSPACE/build/ardy"
          cmake --build build/steer --config Release
          cp -r python/ardy_rt/default_model build/模型-ж
          build/steer/${{ runner.os == 'Windows' && 'Release/' || '' }}steer build/模型-ж > ${{ matrix.name }}.txt
      - uses: actions/upload-artifact@v5
        with:
          name: c-library-${{ matrix.name }}
          path: build/ardy
      - uses: actions/upload-artifact@v5
        with:
          name: poses-${{ matrix.name }}
          path: ${{ matrix.name }}.txt

  same-poses:
    needs: c-library
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v6
        with: { pattern: poses-*, merge-multiple: true, path: poses }
      - run: python3 tests/platforms/compare_poses.py poses/linux.txt poses/*.txt
