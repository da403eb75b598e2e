"""The study's methods, in the order of the paper's columns."""

from dasent.methods import bert_alda, bert_dann, dann, darl, finetune, msda, self_train, svm

#: To add a method, write its module and its notebook, and list the module here.
_MODULES = svm, dann, msda, darl, finetune, bert_alda, bert_dann, self_train
METHODS = {method.name: method for method in [svm.IN_DOMAIN_METHOD, *(module.METHOD for module in _MODULES)]}
#: The methods of each group. On the command line, a group's name stands for all of them.
GROUPS = {m.group: [name for name in METHODS if METHODS[name].group == m.group] for m in METHODS.values()}
TFIDF, TRANSFORMERS = GROUPS["tfidf"], GROUPS["transformers"]
#: The method with no adaptation, and the one that is trained on the target's labels.
BASELINE, IN_DOMAIN = "svm", "in-domain"
