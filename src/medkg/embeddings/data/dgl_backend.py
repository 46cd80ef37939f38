"""Imports DGL. No other module does so directly, as it needs these settings first."""

import os
import sys
import types

os.environ["DGLBACKEND"] = "pytorch"
# GraphBolt, which medkg does not use, ships binaries for old torch versions only.
sys.modules.setdefault("dgl.graphbolt", types.ModuleType("dgl.graphbolt"))

import dgl  # noqa: E402

__all__ = ["dgl"]
