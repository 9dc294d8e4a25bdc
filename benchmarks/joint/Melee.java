import ai.evaluation.SimpleSqrtEvaluationFunction3;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import rts.GameState;
import rts.PlayerAction;
import rts.UnitAction;
import rts.units.Unit;

/** Orders for the units of a microRTS melee, and runs that follow them. */
public class Melee {
    /** ATTACK is the script: close with the nearest enemy and strike it. */
    public static final int ATTACK = 0, FINISH = 1, HOLD = 2, RETREAT = 3, FLANK = 4;

    private static final int[] DX = UnitAction.DIRECTION_OFFSET_X, DY = UnitAction.DIRECTION_OFFSET_Y;
    private static final int WAIT = 4, ORDERS_LAST = 20, LOOKAHEAD = 200; // cycles
    private static final SimpleSqrtEvaluationFunction3 SCORE = new SimpleSqrtEvaluationFunction3();

    /** The ids of a player's units. */
    public static long[] units(GameState state, int player) {
        return state.getUnits().stream().filter(u -> u.getPlayer() == player).mapToLong(Unit::getID).toArray();
    }

    /** What a player's idle units do now under these orders, given in the order of `units`. */
    public static PlayerAction obey(GameState state, int player, int[] orders) {
        return act(state, player, byUnit(state, player, orders));
    }

    /** The score after following orders for a while, and then the script. The enemy's are drawn. */
    public static double run(GameState start, int player, int[] orders, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int[] guess = new int[units(start, 1 - player).length];
        for (int i = 0; i < guess.length; i++) {
            guess[i] = random.nextDouble() < 0.7 ? random.nextInt(2) : HOLD;
        }
        Map<Long, Integer> ours = byUnit(start, player, orders), theirs = byUnit(start, 1 - player, guess);
        GameState state = start.clone();
        for (int cycle = 0; cycle < LOOKAHEAD; cycle++) {
            if (state.getUnitActions().size() < state.getUnits().size()) {
                PlayerAction first = act(state, player, cycle < ORDERS_LAST ? ours : Map.of());
                PlayerAction second = act(state, 1 - player, cycle < ORDERS_LAST ? theirs : Map.of());
                state.issue(first);
                state.issue(second);
            }
            if (state.cycle()) break;
        }
        return SCORE.evaluate(player, 1 - player, state);
    }

    private static Map<Long, Integer> byUnit(GameState state, int player, int[] orders) {
        Map<Long, Integer> map = new HashMap<>();
        long[] ids = units(state, player);
        for (int i = 0; i < orders.length; i++) map.put(ids[i], orders[i]);
        return map;
    }

    private static PlayerAction act(GameState state, int player, Map<Long, Integer> orders) {
        PlayerAction action = new PlayerAction();
        boolean[][] free = null;
        for (Unit unit : state.getUnits()) {
            if (unit.getPlayer() != player || state.getActionAssignment(unit) != null) continue;
            if (free == null) free = state.getAllFree();
            action.addUnitAction(unit, act(unit, orders.getOrDefault(unit.getID(), ATTACK), state.getUnits(), free));
        }
        return action;
    }

    private static UnitAction act(Unit unit, int order, List<Unit> units, boolean[][] free) {
        int reach = unit.getAttackRange() * unit.getAttackRange();
        Unit nearest = null, weakest = null;
        for (Unit enemy : units) {
            if (enemy.getPlayer() == unit.getPlayer()) continue;
            if (nearest == null || gap(unit, enemy) < gap(unit, nearest)) nearest = enemy;
            if (gap(unit, enemy) <= reach && (weakest == null || enemy.getHitPoints() < weakest.getHitPoints())) weakest = enemy;
        }
        if (weakest != null && order != RETREAT && order != FLANK) {
            Unit target = order == ATTACK ? nearest : weakest;
            return new UnitAction(UnitAction.TYPE_ATTACK_LOCATION, target.getX(), target.getY());
        }
        int best = -1, second = -1, sign = order == RETREAT ? -1 : 1;
        for (int way = 0; way < 4 && order != HOLD; way++) {
            int x = unit.getX() + DX[way], y = unit.getY() + DY[way];
            if (x < 0 || y < 0 || x >= free.length || y >= free[0].length || !free[x][y]) continue;
            if (best < 0 || sign * gap(unit, way, nearest) < sign * gap(unit, best, nearest)) {
                second = best;
                best = way;
            } else if (second < 0 || gap(unit, way, nearest) < gap(unit, second, nearest)) {
                second = way;
            }
        }
        int way = order == FLANK ? second : best;
        if (way < 0 || order != FLANK && sign * (gap(unit, way, nearest) - gap(unit, nearest)) > 1) {
            return new UnitAction(UnitAction.TYPE_NONE, WAIT);
        }
        free[unit.getX() + DX[way]][unit.getY() + DY[way]] = false;
        return new UnitAction(UnitAction.TYPE_MOVE, way);
    }

    /** The square of a distance. */
    private static int gap(Unit a, Unit b) {
        int x = a.getX() - b.getX(), y = a.getY() - b.getY();
        return x * x + y * y;
    }

    private static int gap(Unit a, int way, Unit b) {
        int x = a.getX() + DX[way] - b.getX(), y = a.getY() + DY[way] - b.getY();
        return x * x + y * y;
    }
}
