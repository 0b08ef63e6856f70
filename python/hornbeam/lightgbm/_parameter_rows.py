"""LightGBM's parameters: names, aliases, defaults and the values that each takes."""

from typing import Any

from hornbeam.compat._parameter_table import (
    TINY,
    ParameterTable,
    groups_of,
    list_of,
    number,
    one_of,
    sharing,
    whole,
    within,
)

# Among aliases, the shortest wins, and then the first in the alphabet.
# fmt: off
_ROWS = {
    # Trees.
    "num_leaves max_leaf num_leaf max_leaves max_leaf_nodes": 31, "max_depth": -1,
    "min_data_in_leaf min_data min_samples_leaf min_child_samples min_data_per_leaf": 20,
    "min_sum_hessian_in_leaf min_hessian min_sum_hessian min_child_weight "
    "min_sum_hessian_per_leaf": 1e-3,
    "max_delta_step max_leaf_output max_tree_output": 0.0, "min_gain_to_split min_split_gain": 0.0,
    "lambda_l1 reg_alpha l1_regularization": 0.0,
    "lambda_l2 lambda reg_lambda l2_regularization": 0.0,
    "min_data_per_group": 100, "max_cat_threshold": 32, "cat_l2": 10.0, "cat_smooth": 10.0,
    "max_cat_to_onehot": 4, "interaction_constraints": [],
    "monotone_constraints mc monotonic_cst monotone_constraint": [],
    "max_bin max_bins": 255, "min_data_in_bin": 3, "use_missing": True, "zero_as_missing": False,
    # Rounds.
    "boosting boost boosting_type": "gbdt", "learning_rate eta shrinkage_rate": 0.1,
    "num_iterations n_iter nrounds max_iter num_tree num_round num_trees num_rounds n_estimators "
    "num_iteration num_boost_round": 100,
    "early_stopping_round early_stopping n_iter_no_change early_stopping_rounds": 0,
    "early_stopping_min_delta": 0.0, "first_metric_only": False, "refit_decay_rate": 0.9,
    "drop_rate rate_drop": 0.1, "max_drop": 50, "skip_drop": 0.5, "xgboost_dart_mode": False,
    "uniform_drop": False,
    # Sampling.
    "data_sample_strategy": "bagging", "top_rate": 0.2, "other_rate": 0.1,
    "bagging_fraction bagging sub_row subsample": 1.0, "bagging_freq subsample_freq": 0,
    "pos_bagging_fraction pos_bagging pos_sub_row pos_subsample": 1.0,
    "neg_bagging_fraction neg_bagging neg_sub_row neg_subsample": 1.0,
    "feature_fraction sub_feature colsample_bytree": 1.0,
    "feature_fraction_bynode colsample_bynode sub_feature_bynode": 1.0,
    "seed random_seed random_state": 0, "bagging_seed bagging_fraction_seed": 3,
    "feature_fraction_seed": 2, "drop_seed": 4, "extra_seed": 6, "objective_seed": 5,
    # Objectives and metrics.
    "objective app loss application objective_type": "regression", "num_class num_classes": 1,
    "is_unbalance unbalance unbalanced_sets": False, "scale_pos_weight": 1.0, "sigmoid": 1.0,
    "boost_from_average": True, "reg_sqrt": False, "alpha": 0.9, "fair_c": 1.0,
    "poisson_max_delta_step": 0.7, "tweedie_variance_power": 1.5, "label_gain": [],
    "lambdarank_truncation_level": 30, "lambdarank_norm": True,
    "lambdarank_position_bias_regularization": 0.0, "metric metrics metric_types": [],
    "eval_at map_at ndcg_at map_eval_at ndcg_eval_at": [], "multi_error_top_k": 1,
    "auc_mu_weights": [],
    # Data, files and prediction.
    "categorical_feature cat_column cat_feature categorical_column categorical_features": "",
    "header has_header": False, "label_column label": "", "weight_column weight": "",
    "group_column group query group_id query_id query_column": "", "parser_config_file": "",
    "ignore_column blacklist ignore_feature": "", "saved_feature_importance_type": 0,
    "predict_disable_shape_check": False,
    # Where and how loudly it runs.
    "device_type device": "cpu", "num_threads n_jobs nthread nthreads num_thread": 0,
    "verbosity verbose": 1,
    # Refused where they would change the model.
    "linear_tree linear_trees": False, "extra_trees extra_tree": False, "path_smooth": 0.0,
    "bagging_by_query": False, "max_bin_by_feature": [],
    "monotone_constraints_method mc_method monotone_constraining_method": "basic",
    "monotone_penalty mc_penalty ms_penalty monotone_splits_penalty": 0.0,
    "feature_contri fc fp feature_contrib feature_penalty": [], "forcedbins_filename": "",
    "forcedsplits_filename fs forced_splits forced_splits_file forced_splits_filename": "",
    "cegb_penalty_split": 0.0, "cegb_penalty_feature_lazy": [], "cegb_penalty_feature_coupled": [],
    "num_machines num_machine": 1, "machines nodes workers": "",
    # These tune LightGBM's internals, or parts of it that are refused.
    "tree_learner tree tree_type tree_learner_type": "serial", "deterministic": False,
    "force_col_wise": False, "force_row_wise": False, "histogram_pool_size hist_pool_size": -1.0,
    "bin_construct_sample_cnt subsample_for_bin": 200000, "data_random_seed data_seed": 1,
    "is_enable_sparse sparse is_sparse enable_sparse": True, "feature_pre_filter": True,
    "enable_bundle bundle is_enable_bundle": True, "pre_partition is_pre_partition": False,
    "two_round two_round_loading use_two_round_loading": False, "precise_float_parser": False,
    "use_quantized_grad": False, "num_grad_quant_bins": 4, "quant_train_renew_leaf": False,
    "stochastic_rounding": True, "pred_early_stop": False, "pred_early_stop_freq": 10,
    "pred_early_stop_margin": 10.0, "gpu_platform_id": -1, "gpu_device_id": -1, "num_gpu": 1,
    "gpu_device_id_list": "", "gpu_use_dp": False, "linear_lambda": 0.0, "cegb_tradeoff": 1.0,
    "top_k topk": 20, "local_listen_port port local_port": 12400, "time_out": 120,
    "machine_list_filename mlist machine_list machine_list_file": "",
    # Only LightGBM's command reads these.
    "task task_type": "train", "config config_file": "", "snapshot_freq save_period": -1,
    "data train train_data data_filename train_data_file": "", "metric_freq output_freq": 1,
    "valid test test_data valid_data test_data_file valid_data_file valid_filenames": "",
    "input_model model_in model_input": "", "convert_model_language": "",
    "output_model model_out model_output": "LightGBM_model.txt",
    "convert_model convert_model_file": "gbdt_prediction.cpp",
    "output_result name_pred pred_name predict_name predict_result prediction_name "
    "prediction_result": "LightGBM_predict_result.txt",
    "save_binary is_save_binary is_save_binary_file": False, "start_iteration_predict": 0,
    "is_provide_training_metric train_metric training_metric is_training_metric": False,
    "predict_raw_score raw_score predict_rawscore is_predict_raw_score": False,
    "predict_leaf_index leaf_index is_predict_leaf_index": False, "num_iteration_predict": -1,
    "predict_contrib contrib is_predict_contrib": False,
}
# fmt: on


def _objective(value: Any) -> Any:
    return value if callable(value) else str(value).lower()


def _metrics(value: Any) -> list[str]:
    """A set has no order that two runs share. An item may itself be several names."""
    items = sorted(value, key=str) if isinstance(value, set) else value
    names: list[str] = list_of(str)(",".join(list_of(str)(items)).lower())
    return names


TABLE = ParameterTable(
    _ROWS,
    sharing(
        {
            "min_sum_hessian_in_leaf min_gain_to_split lambda_l1 lambda_l2": within(number, 0),
            "cat_l2 cat_smooth path_smooth monotone_penalty": within(number, 0),
            "learning_rate": within(number, TINY),
            "drop_rate skip_drop top_rate other_rate refit_decay_rate": within(number, 0, 1),
            "bagging_fraction pos_bagging_fraction neg_bagging_fraction": within(number, TINY, 1),
            "feature_fraction feature_fraction_bynode": within(number, TINY, 1),
            "min_data_in_leaf num_iterations": within(whole, 0),
            "min_data_per_group max_cat_threshold max_cat_to_onehot": within(whole, 1),
            "min_data_in_bin num_class": within(whole, 1),
            "max_bin": within(whole, 2),
            "num_leaves": within(whole, 2, 131072),
            "boosting": one_of("gbdt gbrt", "dart", "goss", "rf random_forest"),
            "data_sample_strategy": one_of("bagging", "goss"),
            "device_type": one_of("cpu", "gpu", "cuda"),
            "monotone_constraints_method": one_of("basic", "intermediate", "advanced"),
            "label_gain auc_mu_weights feature_contri": list_of(number),
            "cegb_penalty_feature_lazy cegb_penalty_feature_coupled": list_of(number),
            "eval_at max_bin_by_feature": list_of(whole),
            "monotone_constraints": list_of(within(whole, -1, 1)),
            "interaction_constraints": groups_of(whole),
            "categorical_feature ignore_column": lambda columns: columns,
            "objective": _objective,
            "metric": _metrics,
        }
    ),
)
