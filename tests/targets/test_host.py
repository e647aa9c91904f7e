import pytest

from armlab.targets import host

V1, V2 = "4:cpu,cpuacct:/pod/box\n3:cpuset:/other\n", "0::/pod/box\n"


def v1(folder, quota):
    files = {"cpu.cfs_quota_us": f"{quota}\n", "cpu.cfs_period_us": "100000\n"}
    return {f"cpu/{folder}/{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        (V2, {"pod/box/cpu.max": "200000 100000\n"}, 2),
        (V2, {"pod/box/cpu.max": "max 100000\n"}, None),
        (V2, {"pod/box/cpu.max": "400000 100000\n", "pod/cpu.max": "150000 50000\n"}, 3),
        ("0::/\n", {"cpu.max": "50000 100000\n"}, 1),
        (V1, v1("pod/box", 250000), 2),
        (V1, v1("pod/box", -1), None),
        (V1, v1(".", 300000), 3),  # the container sees its own group as the top one
        (V1, v1("other", 100000), None),
        (None, {}, None),
    ],
)
def test_the_cpu_quota_is_the_tightest_of_the_processs_groups(tmp_path, groups, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert host.cpu_quota(tmp_path) == cores


def test_the_quota_limits_only_the_default_thread_count(monkeypatch):
    monkeypatch.setattr(host, "cpu_quota", lambda: 1)
    assert (host.thread_count(), host.thread_count(3)) == (1, 3)
