# From the project's folder: micromamba create -f environment.yml && micromamba activate dasent
name: dasent
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14  # the newest for which conda-forge builds all of these
  - click
  - dask-jobqueue
  - distributed
  - ipykernel
  - jupyter-book>=1.0.4,<2
  - jupyterlab
  - jupytext
  - matplotlib-base>=3.11
  - numba
  - pandas
  - papermill
  - pip
  - pytorch-cpu
  - scikit-learn
  - scipy
  - seaborn-base
  - tqdm
  - transformers>=5
  - pip:
      - -e .[arabert,arabic]
