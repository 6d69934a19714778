/* ceres::Solve cannot be stepped, so it runs in a thread that waits in its callback. */
#include "reference/peers/ceres.h"

#include <semaphore>
#include <thread>

#include <ceres/ceres.h>
#include <ceres/rotation.h>

namespace {

struct reprojection {
    const double *seen;

    template <typename T> bool operator()(const T *camera, const T *point, T *residual) const {
        T moved[3];
        ceres::AngleAxisRotatePoint(camera, point, moved);
        T depth = -(moved[2] + camera[5]);
        T x = (moved[0] + camera[3]) / depth, y = (moved[1] + camera[4]) / depth;
        T square = x * x + y * y;
        T zoom = camera[6] * (1.0 + square * (camera[7] + square * camera[8]));
        residual[0] = zoom * x - seen[0];
        residual[1] = zoom * y - seen[1];
        return true;
    }
};

/* Z^-1 A^-1 B, whitened. A prior has only B. */
template <int residuals> struct motion {
    static constexpr int size = residuals == 3 ? 3 : 7;
    const double *measured;
    Eigen::Matrix<double, residuals, residuals> root;

    explicit motion(const double *measurement) : measured(measurement) {
        const double *next = measurement + size;
        for (int i = 0; i < residuals; i++)
            for (int j = i; j < residuals; j++)
                root(i, j) = root(j, i) = *next++;
        auto factored = root.ldlt();
        decltype(root) permutation = factored.transpositionsP() * decltype(root)::Identity();
        root = factored.vectorD().cwiseMax(0).cwiseSqrt().asDiagonal() *
               (decltype(root)(factored.matrixU()) * permutation);
    }

    template <typename T> bool operator()(const T *a, const T *b, T *residual) const {
        Eigen::Matrix<T, residuals, 1> error;
        if constexpr (residuals == 3) {
            Eigen::Matrix<T, 2, 1> apart(b[0] - a[0], b[1] - a[1]);
            Eigen::Matrix<T, 2, 1> missed =
                Eigen::Rotation2D<T>(-a[2]) * apart - Eigen::Vector2d(measured);
            T angle = b[2] - a[2] - measured[2];
            error << Eigen::Rotation2Dd(-measured[2]).matrix() * missed,
                angle - 2 * M_PI * ceres::floor(angle / (2 * M_PI) + 0.5);
        } else {
            using vector = Eigen::Matrix<T, 3, 1>;
            Eigen::Quaternion<T> back = Eigen::Quaternion<T>(a + 3).conjugate();
            Eigen::Quaterniond undone = Eigen::Quaterniond(measured + 3).conjugate();
            Eigen::Quaternion<T> turn = undone.cast<T>() * (back * Eigen::Quaternion<T>(b + 3));
            vector missed = back * vector(vector(b) - vector(a)) - Eigen::Vector3d(measured);
            error << undone.matrix() * missed, turn.vec() * (turn.w() < 0.0 ? -1.0 : 1.0);
        }
        Eigen::Map<decltype(error)>{residual} = root * error;
        return true;
    }

    template <typename T> bool operator()(const T *b, T *residual) const {
        const T origin[7] = {T(0), T(0), T(0), T(0), T(0), T(0), T(1)};
        return (*this)(origin, b, residual);
    }

    static ceres::CostFunction *cost(const double *measurement, bool is_prior) {
        if (is_prior)
            return new ceres::AutoDiffCostFunction<motion, residuals, size>(
                new motion(measurement));
        return new ceres::AutoDiffCostFunction<motion, residuals, size, size>(
            new motion(measurement));
    }
};

ceres::CostFunction *cost_of(const lm_layout *layout, const double *measurement, bool is_prior) {
    if (layout->problem == LM_BAL)
        return new ceres::AutoDiffCostFunction<reprojection, 2, 9, 3>(
            new reprojection{measurement});
    return (layout->problem == LM_SE2 ? motion<3>::cost : motion<6>::cost)(measurement, is_prior);
}

void make_pose_in_space(ceres::Problem &problem, double *state) {
#if CERES_VERSION_MAJOR == 2 && CERES_VERSION_MINOR == 0
    problem.SetParameterization(
        state, new ceres::ProductParameterization(new ceres::IdentityParameterization(3),
                                                  new ceres::EigenQuaternionParameterization));
#else
    problem.SetManifold(
        state,
        new ceres::ProductManifold<ceres::EuclideanManifold<3>, ceres::EigenQuaternionManifold>);
#endif
}

} // namespace

struct ceres_solve : ceres::IterationCallback {
    ceres::Problem problem;
    ceres::Solver::Options options;
    ceres::Solver::Summary summary;
    ceres::ParameterBlockOrdering ordering;
    std::thread thread;
    std::binary_semaphore may_go_on{0}, has_paused{0};
    bool is_stopping = false;
    ceres_iteration latest{};

    ceres::CallbackReturnType operator()(const ceres::IterationSummary &step) override {
        if (step.step_is_successful || step.iteration == 0)
            latest.cost = step.cost;
        if (step.iteration == 0)
            return ceres::SOLVER_CONTINUE;
        latest.damping = 1 / step.trust_region_radius;
        latest.linear_steps = step.linear_solver_iterations;
        latest.is_accepted = step.step_is_successful;
        has_paused.release();
        may_go_on.acquire();
        return is_stopping ? ceres::SOLVER_ABORT : ceres::SOLVER_CONTINUE;
    }

    void run() {
        /* Ceres takes constant blocks out of the ordering that it is given. */
        if (ordering.NumElements())
            options.linear_solver_ordering =
                std::make_shared<ceres::ParameterBlockOrdering>(ordering);
        ceres::Solve(options, &problem, &summary);
        latest.cost = summary.final_cost;
        latest.linear_steps = 0;
        latest.is_accepted = false;
        latest.is_over = true;
        latest.has_converged = summary.termination_type == ceres::CONVERGENCE;
        if (summary.termination_type == ceres::FAILURE)
            latest.failure = summary.message.c_str();
        has_paused.release();
    }
};

ceres_solve *ceres_solve_new(const gb_case *problem, const lm_layout *layout, double *states,
                             const char *linear_solver, int threads) {
    auto *solve = new ceres_solve;
    auto *factors = static_cast<const lm_factor_row *>(problem->inputs[LM_FACTORS].array.data);
    auto *seen = static_cast<const double *>(problem->inputs[LM_MEASUREMENTS].array.data);
    auto *roles = static_cast<const lm_role *>(problem->derived[LM_ROLES].array.data);
    auto state_of = [&](int64_t row) { return states + lm_offset(layout, layout->size, row); };
    ceres::LossFunction *loss =
        layout->huber_delta > 0 ? new ceres::HuberLoss(layout->huber_delta) : nullptr;
    for (int64_t i = 0; i < layout->factors; i++) {
        bool is_prior = lm_is_prior(layout, &factors[i]);
        double *ends[] = {state_of(factors[i].ends[0]), state_of(factors[i].ends[1])};
        solve->problem.AddResidualBlock(
            cost_of(layout, seen + i * layout->measurement_size, is_prior), loss, ends,
            is_prior ? 1 : 2);
    }
    for (int64_t row = 0; row < layout->vertices; row++) {
        if (!roles[row].is_touched)
            continue;
        if (layout->problem == LM_SE3)
            make_pose_in_space(solve->problem, state_of(row));
        if (layout->problem == LM_BAL)
            solve->ordering.AddElementToGroup(state_of(row), 1 - lm_set_of(layout, row));
        if (roles[row].is_fixed)
            solve->problem.SetParameterBlockConstant(state_of(row));
    }
    ceres::Solver::Options &options = solve->options;
    ceres::StringToLinearSolverType(layout->is_pose_graph ? "sparse_normal_cholesky"
                                                          : linear_solver,
                                    &options.linear_solver_type);
    options.preconditioner_type = ceres::SCHUR_JACOBI;
    options.max_num_iterations = layout->iterations;
    options.initial_trust_region_radius = 1 / layout->damping;
    options.num_threads = threads;
    options.logging_type = ceres::SILENT;
    options.update_state_every_iteration = true;
    options.callbacks.push_back(solve);
    return solve;
}

void ceres_solve_stop(ceres_solve *solve) {
    if (!solve->thread.joinable())
        return;
    solve->is_stopping = true;
    while (!solve->latest.is_over) {
        solve->may_go_on.release();
        solve->has_paused.acquire();
    }
    solve->thread.join();
}

void ceres_solve_free(ceres_solve *solve) {
    ceres_solve_stop(solve);
    delete solve;
}

ceres_iteration ceres_solve_iterate(ceres_solve *solve) {
    if (!solve->thread.joinable()) {
        solve->is_stopping = false;
        solve->latest = {};
        solve->thread = std::thread(&ceres_solve::run, solve);
    } else if (solve->latest.is_over) {
        return solve->latest;
    } else {
        solve->may_go_on.release();
    }
    solve->has_paused.acquire();
    return solve->latest;
}
