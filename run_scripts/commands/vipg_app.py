"""Serve a small web page on which to reword a text, check a pair, and cluster an image's captions."""

import argparse

from run_scripts.options.command_line import add_device, check_model_folder, positive, require
from run_scripts.options.extraction import load_extractor
from run_scripts.options.loading import load_checker, load_pipeline

MAX_PHOTO_SIZE = "30mb"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: only this one)")
    parser.add_argument("--port", type=positive, help="default: the first free one from 7860")
    parser.add_argument("--model", default="default", help="default, faithful, paper, a folder, or a Hub id")
    parser.add_argument("--extractor", default="default", metavar="MODEL", help="a VGP checkpoint")
    add_device(parser)


def run(options: argparse.Namespace) -> None:
    require("app", "gradio")
    check_model_folder(options.model)
    from run_scripts.commands.app_page import Tools, build_page, launch_settings

    device = options.device
    tools = Tools(
        load_pipeline(options.model, device), load_checker(None, device), load_extractor(options.extractor, device)
    )
    build_page(tools).launch(
        server_name=options.host, server_port=options.port, max_file_size=MAX_PHOTO_SIZE, **launch_settings()
    )
