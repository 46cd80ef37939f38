"""Serves the web interface, which calls the same API as the commands."""

from pathlib import Path

_SETTINGS = {
    "server.headless": "true",
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": "false",
    "client.toolbarMode": "viewer",
    "client.showErrorLinks": "false",
    # Its own CSV export would let a name run as a formula.
    "client.disableDataExport": "true",
    "runner.magicEnabled": "false",
    "theme.light.primaryColor": "#14786a",
    "theme.dark.primaryColor": "#3fbfad",
}


def serve(address: str, port: int) -> None:
    """Serve the dashboard until it is interrupted."""
    from streamlit import net_util
    from streamlit.web import cli

    # It would ask a public service for this machine's address, to judge a foreign origin by.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    settings = [f"--{name}={value}" for name, value in _SETTINGS.items()]
    # Another host name is a web page that has pointed its own at this port.
    settings += [f"--server.allowedHosts={host}" for host in ("127.0.0.1", "localhost")]
    script = str(Path(__file__).with_name("app.py"))
    cli.main_run(
        [script, f"--server.address={address}", f"--server.port={port}", *settings],
        standalone_mode=False,
    )
