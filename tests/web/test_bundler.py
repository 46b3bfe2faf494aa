"""Tests of the bundling of JavaScript modules."""

import pytest

from naive_kmeans.web.bundler import bundle_modules

LIBRARY_SOURCE = "// A comment.\nconst LIMIT = 1;\nexport function* list() {\n  yield LIMIT;\n}\n"
IMPORT_LINE = 'import { list } from "../library.js";\n'


def bundle_with_library(source):
    return bundle_modules(
        "page/main.js", {"page/main.js": source, "library.js": LIBRARY_SOURCE}.get
    )


def test_bundle_puts_imports_first_and_keeps_comment_markers_in_strings():
    code = 'show("a // b", `/* ${[...list()]} */`);\n'
    assert bundle_with_library(IMPORT_LINE + code) == (
        "const LIMIT = 1;\nfunction* list() {\nyield LIMIT;\n}\n" + code
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (IMPORT_LINE + "function LIMIT() {}\n", "both declare LIMIT"),
        (IMPORT_LINE + "const { first, second: LIMIT } = data;\n", "both declare LIMIT"),
        ('import { LIMIT } from "../library.js";\n', "does not export"),
        ('import { list as other } from "../library.js";\n', "unsupported import"),
        ('import * as library from "../library.js";\n', "unsupported import"),
        ('import { plot } from "d3";\n', "unsupported import"),
        ('const library = await import("../library.js");\n', "unsupported import"),
        ("export default 1;\n", "unsupported import or export"),
        ('import { a } from "./main.js";\nexport const a = 1;\n', "cycle"),
        ("const text = `first\n  second`;\n", "multi-line template"),
    ],
)
def test_bundle_rejects_unsupported_syntax_and_duplicate_names(source, message):
    with pytest.raises(ValueError, match=message):
        bundle_with_library(source)
