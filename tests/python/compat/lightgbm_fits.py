"""The problem on which LightGBM's train and cv are compared, and what is compared."""

import numpy as np
import peer_problems
from lightgbm_sides import PARAMS

LEARNED, HELD = peer_problems.regression().split()
FAST = PARAMS | {"learning_rate": 0.7, "metric": ["l2", "l1"]}


def sets(lgb, problem=(LEARNED, HELD)):
    training = lgb.Dataset(*problem[0], free_raw_data=False)
    return training, training.create_valid(*problem[1])


def outcome(booster):
    counts = (booster.best_iteration, booster.current_iteration(), booster.num_trees())
    return counts, booster.best_score, booster.params, booster.predict(HELD.X)


def mean_error(preds, dataset):
    return "bias", float(np.mean(preds - dataset.get_label())), False
