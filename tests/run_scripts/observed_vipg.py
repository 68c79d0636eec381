"""`vipg`, for a test to start as a process of its own.

It writes down the rows of each training step under $RECORD, and is killed before step $KILL_AT, if that is set.
"""

import json
import os
import signal
import sys
from pathlib import Path

from modeling_vipg import ViPGTrainer
from run_scripts.vipg import main

if __name__ == "__main__":
    training_step = ViPGTrainer.training_step

    def observed_step(trainer, model, inputs, *args):
        step = trainer.state.global_step
        if os.environ.get("KILL_AT") == str(step):
            os.kill(os.getpid(), signal.SIGKILL)
        rows = [str(row[row >= 0].tolist()) for row in inputs["labels"]]
        with Path(os.environ["RECORD"], f"rank-{trainer.args.process_index}.jsonl").open("a") as record:
            print(json.dumps({"step": step, "world_size": trainer.args.world_size, "rows": rows}), file=record)
        return training_step(trainer, model, inputs, *args)

    ViPGTrainer.training_step = observed_step
    sys.exit(main())
