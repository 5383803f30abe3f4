import re
import shutil
import subprocess
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "agentscope-records.md"
IMPORTS = "java.net java.net.http java.time java.util java.util.concurrent java.util.concurrent.atomic"
# The signatures of AgentScope Java and Jackson that the observer meets.
SIGNATURES = """
class RuntimeContext { String getRunId() { return ""; } }
class ObjectMapper { byte[] writeValueAsBytes(Object value) throws Exception { return null; } }
class JevExecution {
    enum Mode { OFF }
    enum Status { DECIDED }
    record Record(String purpose, String version, Mode mode, Status status, String reason, Duration elapsed,
        Map<String, String> recommendation) {}
    record Options(Mode mode, Duration budget, String version, BiConsumer<RuntimeContext, Record> observer) {}
    Options observed(EvalsiteObserver observer) { return new Options(Mode.OFF, Duration.ZERO, "v1", observer); }
}
"""


@pytest.mark.skipif(not shutil.which("javac"), reason="needs javac")
def test_the_observer_compiles_as_agentscope_s_observer(tmp_path):
    imports = "".join(f"import {package}.*;\n" for package in [*IMPORTS.split(), "java.util.function"])
    observer = re.search(r"```java\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    (tmp_path / "Observer.java").write_text(imports + SIGNATURES + observer)
    compiled = subprocess.run(
        ["javac", "Observer.java"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert compiled.returncode == 0, compiled.stderr
