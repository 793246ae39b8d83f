"""Reading the files that users write for Harmless and for other agents."""

from .definitions import check_keys, parse_definition, plain_key
from .foreign import Foreign, ForeignHooks, ForeignRule, OutsideBundle, claude_home, codex_home
from .frontmatter import Document, boolean, parse_document, string_list, tool_list
from .hook_kinds import Hook, HookKind, HookReply, Payload, ScopedHooks, hook_prompt
from .places import (
    VENDORS,
    AssetFolder,
    AssetHooks,
    AssetKind,
    Source,
    added_folders,
    added_sources,
    asset_sources,
    files_of,
    level_sources,
    repository,
)
from .settings_files import (
    CLAUDE_MODES,
    CLAUDE_PROJECT_SETTINGS,
    SettingsFile,
    claude_settings,
    read_foreign_file,
    read_settings_file,
)
from .text import AssetError, read_disk_text, read_text, read_whole_text
from .tool_names import CLAUDE_ARGUMENTS, CLAUDE_TOOLS, ONLY_IN_CLAUDE, require_tool

__all__ = [
    "CLAUDE_ARGUMENTS",
    "CLAUDE_MODES",
    "CLAUDE_PROJECT_SETTINGS",
    "CLAUDE_TOOLS",
    "ONLY_IN_CLAUDE",
    "VENDORS",
    "AssetError",
    "AssetFolder",
    "AssetHooks",
    "AssetKind",
    "Document",
    "Foreign",
    "ForeignHooks",
    "ForeignRule",
    "Hook",
    "HookKind",
    "HookReply",
    "OutsideBundle",
    "Payload",
    "ScopedHooks",
    "SettingsFile",
    "Source",
    "added_folders",
    "added_sources",
    "asset_sources",
    "boolean",
    "check_keys",
    "claude_home",
    "claude_settings",
    "codex_home",
    "files_of",
    "hook_prompt",
    "level_sources",
    "parse_definition",
    "parse_document",
    "plain_key",
    "read_disk_text",
    "read_foreign_file",
    "read_settings_file",
    "read_text",
    "read_whole_text",
    "repository",
    "require_tool",
    "string_list",
    "tool_list",
]
