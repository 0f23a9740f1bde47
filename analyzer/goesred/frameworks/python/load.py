"""Loads a Python file as a suite."""

import posixpath

from goesred.formats import ParseError
from goesred.frameworks.python.abstract.values import StepLimitError
from goesred.frameworks.python.cases import PythonSuite
from goesred.frameworks.python.commands import Options
from goesred.frameworks.python.discovery import is_project_file
from goesred.frameworks.python.project import Project, list_parent_directories
from goesred.frameworks.python.scripts import load_script
from goesred.frameworks.python.selection import find_test_coverage
from goesred.frameworks.python.settings import find_settings
from goesred.frameworks.python.syntax import ParsedFile, parse_file
from goesred.frameworks.python.tests import load_tests
from goesred.frameworks.python.versions import find_features
from goesred.limits import LimitExceededError
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.framework import LoadRequest
from goesred.repository.tree import UnreadableFileError

_STEP_REASON = "the loops and calls at the top level of the Python file exceed the limit of steps"


def load_suite(request: LoadRequest) -> PythonSuite:
    path, dependencies = request.path, request.dependencies
    suite, project = PythonSuite(path, dependencies), Project(request.tree, request.documents, dependencies)
    conftest_paths = project.list_conftest_paths(path)
    project.follow_imports([path, *conftest_paths])
    directories = list_parent_directories(path)
    dependencies.globs.append(lambda other: is_project_file(other) and posixpath.dirname(other) in directories)
    if not request.needs_cases:
        return suite
    features, settings = find_features(project, path), find_settings(project, path)
    for imported_path in project.importable_paths:
        project.request_file(imported_path)
    if dependencies.pending:
        return suite
    runs = [run for run in request.runs if isinstance(run.options, Options)]
    if file := _parse_suite(request, suite):
        try:
            has_cases = load_tests(suite, project, file, conftest_paths, features, settings)
            if not has_cases and load_script(suite, project, file, features, runs):
                return suite
        except StepLimitError:
            raise LimitExceededError(_STEP_REASON, path) from None
    suite.coverage += filter(None, (find_test_coverage(suite, project, run) for run in runs))
    return suite


def _parse_suite(request: LoadRequest, suite: PythonSuite) -> ParsedFile | None:
    try:
        file: ParsedFile = request.documents.parse(parse_file, suite.path, request.tree.read(suite.path))
    except ParseError as error:
        location = Location.at(error.file, error.line)
        suite.problems.load_errors.append(Diagnostic(location, "syntax", error.reason, Message("Correct that line.")))
    except UnreadableFileError as error:
        fix = Message("Commit the file itself.")
        suite.problems.unread.append(Diagnostic(Location.at(suite.path), suite.path, Message(str(error)), fix))
    except FileNotFoundError:
        suite.problems.missing_input = Message("it is a symlink to a missing file")
    else:
        suite.is_parsed, suite.dependencies.sources[suite.path] = True, file.source
        return file
    return None
