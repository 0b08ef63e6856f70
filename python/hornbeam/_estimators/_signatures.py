"""Empty bases. Their generated stub shows each estimator's parameters to editors and checkers."""


class ClassifierParameters:
    pass


class RankerParameters:
    pass


class RegressorParameters:
    pass
